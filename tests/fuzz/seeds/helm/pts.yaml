benchmarks:
- {name: pts/stream, completions: 5, parallelism: 2, image: "registry.test/pts:10", gpuType: cpu}
- {name: pts/CLPeak, completions: 1, parallelism: 3, gpuType: nvidia}
resources:
  manage: true
  requests: {cpu: 1}
  limits: {cpu: 2, memory: null, ephemeral-storage: 1Gi}
nodeSelector: {pool: 010}
persistence: {hostPath: /srv/pts, existingClaim: spare}
config: <PhoronixTestSuite/>
tolerations: []
