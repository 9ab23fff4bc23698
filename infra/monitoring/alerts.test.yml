# promtool test rules infra/monitoring/alerts.test.yml
rule_files: [alerts.yml]

tests:
  - name: a failover is quiet, and a service with only a standby is down
    interval: 1m
    input_series:
      - { series: 'drover_replica_active{component="controller",pod="a"}', values: 1 stale }
      - { series: 'drover_replica_active{component="controller",pod="b"}', values: 0 0 1x8 }
      - { series: 'drover_replica_active{component="provisioner"}', values: 1x4 0x5 }
      - { series: 'drover_replica_active{component="gateway"}', values: 1x10 }
      - { series: 'drover_replica_active{component="projector"}', values: 1x10 }
      - { series: 'drover_replica_active{component="notifier"}', values: 1x10 }
      - { series: 'drover_replica_active{component="dispatcher"}', values: 1x10 }
      - { series: 'drover_replica_active{component="demand"}', values: 1x10 }
      - { series: 'drover_replica_active{component="agent"}', values: 1x10 }
    promql_expr_test:
      - { expr: 'ALERTS{alertstate="firing"}', eval_time: 4m, exp_samples: [] }
    alert_rule_test:
      - alertname: DroverServiceDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: { severity: critical, component: provisioner }
            exp_annotations:
              summary: No replica of the provisioner is active. Rentals go on billing.
              description: >-
                Read that service's log, and start it again. If all are down, look at NATS first.
              runbook_url: http://127.0.0.1:1236/remedies#service_down

  - name: a healthy fleet with two gateways and no demand feed is quiet
    interval: 1m
    input_series:
      - { series: 'drover_spend_dollars_per_hour{pod="a"}', values: 4x70 }
      - { series: 'drover_spend_dollars_per_hour{pod="b"}', values: 4x70 }
      - { series: drover_budget_dollars_per_hour, values: 5x70 }
      - { series: drover_credit_dollars, values: 100x70 }
      - { series: drover_frozen, values: 0x70 }
      - { series: 'drover_instances{state="killed"}', values: 0x60 1x9 }
      - { series: 'drover_source_stale{source="demand"}', values: 1x70 }
      - { series: 'drover_consumer_lag_events{consumer="projector"}', values: 3x70 }
      - { series: 'drover_commands_total{outcome="ok"}', values: 0+100x70 }
      - { series: 'drover_commands_total{outcome="refused"}', values: 0+100x70 }
      - { series: 'drover_append_seconds_bucket{le="0.01"}', values: 0+10x70 }
      - { series: 'drover_append_seconds_bucket{le="+Inf"}', values: 0+10x70 }
      - { series: drover_webhook_backlog_events, values: 0x70 }
      - { series: drover_agent_model_failures_total, values: 9x70 }
      - { series: drover_job_oldest_wait_seconds, values: 8000x70 }
      - { series: 'drover_jobs_total{outcome="done"}', values: 0+5x70 }
      - { series: 'drover_loans_total{outcome="proved"}', values: 0+5x70 }
      - { series: 'drover_loans_total{outcome="error"}', values: 0+1x70 }
      - { series: drover_spool_bytes, values: 8x70 }
      - { series: drover_spool_limit_bytes, values: 16x70 }
    promql_expr_test:
      - {
          expr: 'ALERTS{alertname!="DroverServiceDown",alertstate="firing"}',
          eval_time: 70m,
          exp_samples: [],
        }

  - name: a fleet with every trouble raises every alert
    interval: 1m
    input_series:
      - { series: drover_spend_dollars_per_hour, values: 6x70 }
      - { series: drover_budget_dollars_per_hour, values: 5x70 }
      - { series: drover_credit_dollars, values: 20x70 }
      - { series: drover_frozen, values: 1x70 }
      - { series: 'drover_instances{state="killed"}', values: 1x70 }
      - { series: 'drover_source_stale{source="demand"}', values: 1x70 }
      - { series: 'drover_source_age_seconds{source="demand"}', values: 400+60x70 }
      - { series: 'drover_consumer_lag_events{consumer="projector"}', values: 500x70 }
      - { series: 'drover_commands_total{outcome="ok"}', values: 0+100x70 }
      - { series: 'drover_commands_total{outcome="unavailable"}', values: 0+10x70 }
      - { series: 'drover_append_seconds_bucket{le="1"}', values: 0+10x70 }
      - { series: 'drover_append_seconds_bucket{le="+Inf"}', values: 0+10x70 }
      - { series: drover_webhook_backlog_events, values: 2x70 }
      - { series: drover_agent_model_failures_total, values: 0+1x70 }
      - { series: drover_job_oldest_wait_seconds, values: 8000x70 }
      - { series: 'drover_jobs_total{outcome="done"}', values: 5x70 }
      - { series: 'drover_loans_total{outcome="proved"}', values: 5x70 }
      - { series: 'drover_loans_total{outcome="error"}', values: 0+1x70 }
      - { series: drover_spool_bytes, values: 15x70 }
      - { series: drover_spool_limit_bytes, values: 16x70 }
    promql_expr_test:
      - expr: count(count by (alertname) (ALERTS{alertstate="firing"}))
        eval_time: 70m
        exp_samples: [{ labels: '{}', value: 14 }]
