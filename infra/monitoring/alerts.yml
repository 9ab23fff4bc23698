# Drover raises its own alerts about workers and money. These are for when it cannot, or is unheard.
# Set the external label drover_url to the operators' port, as a person reaches it, for the links.
groups:
  - name: drover
    rules:
      - alert: DroverServiceDown
        expr: >-
          max by (component) (drover_replica_active) == 0
          or absent(drover_replica_active{component="gateway"})
          or absent(drover_replica_active{component="controller"})
          or absent(drover_replica_active{component="projector"})
          or absent(drover_replica_active{component="notifier"})
          or absent(drover_replica_active{component="provisioner"})
          or absent(drover_replica_active{component="dispatcher"})
          or absent(drover_replica_active{component="demand"})
          or absent(drover_replica_active{component="agent"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No replica of the {{ $labels.component }} is active. Rentals go on billing.
          description: >-
            Read that service's log, and start it again. If all are down, look at NATS first.
          runbook_url: '{{ or $externalLabels.drover_url "http://127.0.0.1:1236" }}/remedies#service_down'

      - alert: DroverFrozen
        expr: max(drover_frozen) == 1
        labels: { severity: critical }
        annotations:
          summary: The fleet is frozen. Nothing is rented or destroyed, and rentals go on billing.
          description: >-
            Read the cause in the dashboard or `drover status`. Stop any second Drover, and mend
            the way in if workers are unheard. For any other cause, check what Unfreeze or
            `drover confirm` shows, and confirm.
          runbook_url: '{{ or $externalLabels.drover_url "http://127.0.0.1:1236" }}/remedies#frozen'

      - alert: DroverOverBudget
        expr: max(drover_spend_dollars_per_hour) > max(drover_budget_dollars_per_hour)
        for: 45m
        labels: { severity: critical }
        annotations:
          summary: The fleet costs more than max_dph, and has had time to drain.
          description: >-
            Drain workers with `drover drain UUID`, or raise the cap with `drover config`.
          runbook_url: '{{ or $externalLabels.drover_url "http://127.0.0.1:1236" }}/remedies#over_budget'

      - alert: DroverCreditLow
        expr: max(drover_credit_dollars) < 6 * max(drover_spend_dollars_per_hour)
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The vast.ai credit lasts less than six hours.
          description: >-
            Add credit in vast.ai's console, or lower `max_dph` to make it last.
          runbook_url: '{{ or $externalLabels.drover_url "http://127.0.0.1:1236" }}/remedies#low_credit'

      - alert: DroverKilledStillBilling
        expr: max(drover_instances{state="killed"}) > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: For an hour, there have been killed instances that are not confirmed destroyed.
          description: >-
            Destroy the rental in vast.ai's console, then check the provisioner with `drover
            doctor`.
          runbook_url: '{{ or $externalLabels.drover_url "http://127.0.0.1:1236" }}/remedies#still_billing'

      - alert: DroverJobsStuck
        # Two hours is longer than a boot, so an empty fleet alone does not set it off.
        expr: >-
          max(drover_job_oldest_wait_seconds) > 7200
          and sum(increase(drover_jobs_total{outcome="done"}[30m])) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Curio's calls have waited for two hours, and none is being answered.
          description: >-
            See in `drover status` why no worker runs: the mode, a cap, or launches that wait for
            approval.
          runbook_url: '{{ or $externalLabels.drover_url "http://127.0.0.1:1236" }}/remedies#jobs_stuck'

      - alert: DroverJobsFailing
        expr: >-
          sum(increase(drover_loans_total{outcome=~"error|timeout|returned"}[30m]))
          > 5 + 0.2 * sum(increase(drover_loans_total{outcome="proved"}[30m]))
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Many jobs fail or come back from Curio.
          description: >-
            Read the errors in `drover jobs`. If one machine has them all, ban it. If all do,
            check `image` and Curio.
          runbook_url: '{{ or $externalLabels.drover_url "http://127.0.0.1:1236" }}/remedies#jobs_failing'

      - alert: DroverSpoolFilling
        expr: max(drover_spool_bytes / drover_spool_limit_bytes) > 0.8
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The spool is nearly full.
          description: >-
            Free space on the spool's disk and raise `DROVER_SPOOL_GB`, or lower
            `Cuzk.MaxPending`.
          runbook_url: '{{ or $externalLabels.drover_url "http://127.0.0.1:1236" }}/remedies#dispatcher-spool_full'

      - alert: DroverSourceStale
        # A source that was never heard from has no age, and is not in use.
        expr: max by (source) (drover_source_stale == 1 and drover_source_age_seconds)
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Drover has no fresh data from the source "{{ $labels.source }}".
          description: >-
            Run `drover doctor`. `drover alerts` has the cause, if Drover knows it.
          runbook_url: '{{ or $externalLabels.drover_url "http://127.0.0.1:1236" }}/remedies#source_stale'

      - alert: DroverConsumerBehind
        expr: max by (consumer) (drover_consumer_lag_events) > 100
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The {{ $labels.consumer }} is more than 100 events behind the log.
          description: >-
            Check NATS, the database and their disks, and read the service's log. It catches up
            by itself once they work.
          runbook_url: '{{ or $externalLabels.drover_url "http://127.0.0.1:1236" }}/remedies#stuck'

      - alert: DroverCommandsFailing
        expr: >-
          sum(rate(drover_commands_total{outcome=~"unavailable|failed"}[5m]))
          > 0.05 * sum(rate(drover_commands_total[5m]))
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: The controller cannot answer one command in twenty.
          description: >-
            Check the free space on NATS's disk, then that NATS and the controller run. If it
            will take long, destroy rentals in vast.ai's console.
          runbook_url: '{{ or $externalLabels.drover_url "http://127.0.0.1:1236" }}/remedies#outage'

      - alert: DroverAppendsSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(drover_append_seconds_bucket[10m]))) > 0.25
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Storing an event takes over 250 ms.
          description: >-
            Look at the load on NATS's disks, and at the network between its servers.
          runbook_url: '{{ or $externalLabels.drover_url "http://127.0.0.1:1236" }}/remedies#appends_slow'

      - alert: DroverWebhookBehind
        expr: max(drover_webhook_backlog_events) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Alerts are not getting through to DROVER_WEBHOOK_URL.
          description: >-
            Check `DROVER_WEBHOOK_URL` and its receiver, and read `drover alerts` meanwhile.
          runbook_url: '{{ or $externalLabels.drover_url "http://127.0.0.1:1236" }}/remedies#webhook'

      - alert: DroverModelFailing
        expr: sum(increase(drover_agent_model_failures_total[1h])) > 3
        labels: { severity: warning }
        annotations:
          summary: The model keeps failing, so the planner decides in its place.
          description: >-
            Run `drover doctor` for its address, key and quota, then `drover agent check`.
          runbook_url: '{{ or $externalLabels.drover_url "http://127.0.0.1:1236" }}/remedies#agent-model_failed'
