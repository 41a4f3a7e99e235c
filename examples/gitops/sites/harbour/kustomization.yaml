apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: harbour
resources: [../base, site.yaml]
patches:
  - patch: |
      apiVersion: gecko.video/v1alpha1
      kind: VideoQuery
      metadata: {name: entrances}
      spec:
        objects: [person, vehicle]
        schedule:
          timeZone: Europe/Amsterdam
          windows: [{start: "19:00", end: "06:00"}]
