# For "promtool test rules". All is well for three hours, and then everything goes wrong.
rule_files: [terrantula.rules.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'terrantula_drift_events_open{instance="a"}', values: 0x180 2x240 }
      - { series: 'terrantula_drift_events_open{instance="b"}', values: 0x180 2x240 }
      - { series: 'terrantula_entities_missing{instance="a"}', values: 0x180 1x240 }
      - { series: 'terrantula_entities_unmanaged{instance="a"}', values: 0x180 1x240 }
      - { series: 'terrantula_drift_sources_failing{instance="a", env="prod", source="s"}', values: 0x180 1x240 }
      - { series: 'terrantula_drift_last_success_timestamp_seconds{instance="a"}', values: 0+60x180 10800x240 }
      - { series: 'terrantula_capacity_ratio_max{instance="a"}', values: 0.8x180 0.9x240 }
      - { series: 'terrantula_catalog_up{instance="a"}', values: 1x180 0x240 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 3h, exp_samples: [] }
    alert_rule_test:
      - { eval_time: 6h, alertname: TerrantulaDrift, exp_alerts: [exp_labels: {}] }
      - { eval_time: 6h, alertname: TerrantulaEntitiesMissing, exp_alerts: [exp_labels: {}] }
      - { eval_time: 6h, alertname: TerrantulaEntitiesUnmanaged, exp_alerts: [exp_labels: {}] }
      - { eval_time: 6h, alertname: TerrantulaSourceFailing, exp_alerts: [exp_labels: { env: prod, source: s }] }
      - { eval_time: 5h, alertname: TerrantulaScanOverdue, exp_alerts: [] }
      - { eval_time: 6h, alertname: TerrantulaScanOverdue, exp_alerts: [exp_labels: {}] }
      - { eval_time: 6h, alertname: TerrantulaNearlyFull, exp_alerts: [exp_labels: {}] }
      - { eval_time: 6h, alertname: TerrantulaCatalogDown, exp_alerts: [exp_labels: { instance: a }] }
