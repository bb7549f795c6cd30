# What seatrial reads outside its namespace. `nodes:` needs the first rule; without the others, `seatrial
# check` reports those layers as unknown.
#   kubectl apply -f cluster-role.yaml
#   kubectl create clusterrolebinding seatrial --clusterrole seatrial --user USER
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: seatrial
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [list]}
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  - {apiGroups: [apps], resources: [daemonsets], verbs: [list]}
  - {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [list]}
  - {apiGroups: [resource.k8s.io], resources: [resourceslices, resourceclaims], verbs: [list]}
  - {apiGroups: [nvidia.com], resources: [clusterpolicies], verbs: [list]}
