# All that `seatrial run`, `resume` and `clean` need in the namespace that they use.
#   kubectl -n NAMESPACE apply -f role.yaml
#   kubectl -n NAMESPACE create rolebinding seatrial --role seatrial --user USER
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: seatrial
rules:
  - {apiGroups: [batch], resources: [jobs], verbs: [create, list, watch, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  # The launcher, and a workload's `files:`.
  - {apiGroups: [""], resources: [configmaps], verbs: [create, delete]}
  # A run's Lease owns all that the run creates, and tells `clean` whether the run is alive.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create, list, patch, delete]}
  # Optional. Without it a refused pod or a failed mount shows only as a start that timed out.
  - {apiGroups: [""], resources: [events], verbs: [list, watch]}
  # Optional. Without it large files stay in the pod, and pods cannot start together.
  - {apiGroups: [""], resources: [pods/proxy], verbs: [get]}
  # Optional: for GPUs that only a DRA driver serves, unless the suite has `pod.claims`.
  - {apiGroups: [resource.k8s.io], resources: [resourceclaimtemplates], verbs: [create]}
  # Optional: for `secrets:`, and for `launcher: mpi` across nodes. None is ever read.
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
