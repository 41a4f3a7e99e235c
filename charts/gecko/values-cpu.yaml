# Nodes with no GPU, and four cores or more. `gecko profile` measures what yours can hold.
deviceClasses:
  cpu: {maxStreams: 8, threads: 2, cpuLimit: 2, provider: cpu}
