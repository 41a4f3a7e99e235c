apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: airport
resources: [../base, site.yaml]
