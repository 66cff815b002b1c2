# Built from deploy/Containerfile, and pushed to where the host cluster can pull it.
image: hollowmark:0.1.0
imagePullSecrets: []

# The nodes of all shards together.
nodes: 1000
shards: 1

# A Secret in the release's namespace that holds the target's kubeconfig.
kubeconfig:
  secret: hollowmark-target
  key: kubeconfig

# More flags of `hollow nodes`, such as --kube-proxy.
args: []

# The load that the resource requests are worked out for; see docs/several-machines.md.
podsPerNode: 30
podsPerSecond: 20
# If given, these take the place of the worked-out ones.
resources: {}

nodeSelector: {}
tolerations: []
affinity: {}
