image: team:alpr
parallelism: 3
burst: true
resources:
  requests: {cpu: 1, memory: 1Gi}
  max: {cpu: 2, memory: 2Gi}
gpuType: nvidia
imageFolder: /cars
storage: {name: pictures}
openalprConfig: |-
  ; detector = lbpgpu
  prewarp = {{threads}} "#$HOME
  Detector = MorphCPU
