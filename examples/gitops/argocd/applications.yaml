# Set each repoURL to your copy of this repository.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: gecko, namespace: argocd}
spec:
  project: default
  source: {repoURL: "https://git.example/gecko", targetRevision: main, path: charts/gecko}
  destination: {server: "https://kubernetes.default.svc", namespace: gecko}
  syncPolicy:
    automated: {selfHeal: true}
    syncOptions: [CreateNamespace=true, ServerSideApply=true]
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: gecko-site, namespace: argocd}
spec:
  project: default
  source: {repoURL: "https://git.example/gecko", targetRevision: main, path: examples/gitops/sites/harbour}
  destination: {server: "https://kubernetes.default.svc"}
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [ServerSideApply=true, SkipDryRunOnMissingResource=true]
    retry: {limit: 10}
