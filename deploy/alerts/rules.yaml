apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: vpactl-watch
spec:
  groups:
  - name: vpactl-watch
    rules:
    - alert: VpactlWatchDown
      expr: absent(vpagen_config_valid)
      for: 10m
      labels: {severity: warning}
      annotations:
        summary: No watcher is running, so drift in VPAs stays.
    - alert: VpactlConfigInvalid
      expr: min by (namespace) (vpagen_config_valid) == 0
      for: 5m
      labels: {severity: warning}
      annotations:
        summary: The watcher's config is invalid, and the last good one is in force. A restart would fail; its log has the line.
    - alert: VpactlMassPruneHeld
      expr: max by (namespace) (vpagen_prunes_held) > 0
      for: 1m
      labels: {severity: warning}
      annotations:
        summary: The watcher keeps {{ $value }} VPAs that its config no longer wants. Mend the config, or let them go as its log says.
    - alert: VpactlErrors
      expr: sum by (namespace, reason) (increase(vpagen_errors_total[10m])) > 0
      for: 20m
      labels: {severity: warning}
      annotations:
        summary: The watcher keeps failing ({{ $labels.reason }}); see its log.
    - alert: VpactlVPASkipped
      expr: sum by (namespace, reason) (increase(vpagen_vpas_skipped_total{reason=~"render-error|failed"}[30m])) > 0
      labels: {severity: info}
      annotations:
        summary: A workload's VPA could not be made ({{ $labels.reason }}); see the Warning events on workloads.
    - alert: VpactlDriftFight
      expr: sum by (namespace) (increase(vpagen_vpas_skipped_total{reason="contested"}[15m])) > 0
      for: 20m
      labels: {severity: warning}
      annotations:
        summary: Something keeps changing a managed VPA back; the VPAContested event on its workload names it.
