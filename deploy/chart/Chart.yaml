apiVersion: v2
name: hollow-nodes
description: Hollow nodes for a target cluster, run as shards on a host cluster.
version: 0.1.0
appVersion: 0.1.0
# The label that gives a pod its ordinal.
kubeVersion: ">=1.28.0-0"
