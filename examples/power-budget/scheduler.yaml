# The default plugins, and PowerBudget with 1,000 W for each rack.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
  - plugins:
      multiPoint:
        enabled:
          - {name: PowerBudget, weight: 5}
    pluginConfig:
      - name: PowerBudget
        args: {wattsPerRack: 1000}
