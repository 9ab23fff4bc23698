# What every service is. Each folder in ../services adds its name and its own secrets.
resources: [deployment.yaml, disruption-budget.yaml]
