# Cases for promtool. Each names all that fires, so a false alarm fails too.
rule_files: [rules.yaml]
tests:
- name: a healthy watcher that restores edits and meets a pause
  interval: 1m
  input_series:
  - {series: 'vpagen_config_valid{namespace="ops"}', values: 1x90}
  - {series: 'vpagen_prunes_held{namespace="ops"}', values: 0x90}
  - {series: 'vpagen_vpas_restored_total{namespace="ops", reason="edited"}', values: 0+3x90}
  - {series: 'vpagen_vpas_skipped_total{namespace="ops", reason="paused"}', values: 0+1x90}
  promql_expr_test:
  - expr: ALERTS{alertstate="firing"}
    eval_time: 60m
    exp_samples: []
- name: the watcher is gone
  interval: 1m
  input_series:
  - {series: 'vpagen_config_valid{namespace="ops"}', values: 1x5 stale}
  promql_expr_test:
  - expr: ALERTS{alertstate="firing"}
    eval_time: 10m
    exp_samples: []
  - expr: ALERTS{alertstate="firing"}
    eval_time: 20m
    exp_samples:
    - {labels: 'ALERTS{alertname="VpactlWatchDown", alertstate="firing", severity="warning"}', value: 1}
- name: an invalid config
  interval: 1m
  input_series:
  - {series: 'vpagen_config_valid{namespace="ops"}', values: 1x5 0x20}
  promql_expr_test:
  - expr: ALERTS{alertstate="firing"}
    eval_time: 8m
    exp_samples: []
  - expr: ALERTS{alertstate="firing"}
    eval_time: 15m
    exp_samples:
    - {labels: 'ALERTS{alertname="VpactlConfigInvalid", alertstate="firing", namespace="ops", severity="warning"}', value: 1}
- name: a mass prune is held until the config is mended
  interval: 1m
  input_series:
  - {series: 'vpagen_config_valid{namespace="ops"}', values: 1x90}
  - {series: 'vpagen_prunes_held{namespace="ops"}', values: 0x5 30x10 0x10}
  promql_expr_test:
  - expr: ALERTS{alertstate="firing"}
    eval_time: 10m
    exp_samples:
    - {labels: 'ALERTS{alertname="VpactlMassPruneHeld", alertstate="firing", namespace="ops", severity="warning"}', value: 1}
  - expr: ALERTS{alertstate="firing"}
    eval_time: 20m
    exp_samples: []
- name: one error passes
  interval: 1m
  input_series:
  - {series: 'vpagen_config_valid{namespace="ops"}', values: 1x90}
  - {series: 'vpagen_errors_total{namespace="ops", reason="write"}', values: 0x5 1x60}
  promql_expr_test:
  - expr: ALERTS{alertstate="firing"}
    eval_time: 14m
    exp_samples: []
  - expr: ALERTS{alertstate="firing"}
    eval_time: 30m
    exp_samples: []
- name: errors go on
  interval: 1m
  input_series:
  - {series: 'vpagen_config_valid{namespace="ops"}', values: 1x90}
  - {series: 'vpagen_errors_total{namespace="ops", reason="write"}', values: 0+1x60}
  promql_expr_test:
  - expr: ALERTS{alertstate="firing"}
    eval_time: 30m
    exp_samples:
    - {labels: 'ALERTS{alertname="VpactlErrors", alertstate="firing", namespace="ops", reason="write", severity="warning"}', value: 1}
- name: a render fails
  interval: 1m
  input_series:
  - {series: 'vpagen_config_valid{namespace="ops"}', values: 1x90}
  - {series: 'vpagen_vpas_skipped_total{namespace="ops", reason="render-error"}', values: 0x5 1x80}
  promql_expr_test:
  - expr: ALERTS{alertstate="firing"}
    eval_time: 10m
    exp_samples:
    - {labels: 'ALERTS{alertname="VpactlVPASkipped", alertstate="firing", namespace="ops", reason="render-error", severity="info"}', value: 1}
  - expr: ALERTS{alertstate="firing"}
    eval_time: 50m
    exp_samples: []
- name: a fight at its longest backoff, one restore in five minutes
  interval: 1m
  input_series:
  - {series: 'vpagen_config_valid{namespace="ops"}', values: 1x90}
  - {series: 'vpagen_vpas_skipped_total{namespace="ops", reason="contested"}', values: 0x4 1x4 2x4 3x4 4x4 5x4 6x4 7x4 8x4 9x4}
  promql_expr_test:
  - expr: ALERTS{alertstate="firing"}
    eval_time: 10m
    exp_samples: []
  - expr: ALERTS{alertstate="firing"}
    eval_time: 40m
    exp_samples:
    - {labels: 'ALERTS{alertname="VpactlDriftFight", alertstate="firing", namespace="ops", severity="warning"}', value: 1}
