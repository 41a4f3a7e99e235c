groups:
  - name: gecko
    rules:
      - alert: GeckoOperatorAway
        expr: absent(gecko_plan_seconds_count) or rate(gecko_plan_seconds_count[5m]) == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "The operator is not planning, so no stream can move or start."}
      - alert: GeckoCamerasNotAnalysed
        expr: gecko_query_streaming < gecko_query_cameras and gecko_query_suspended == 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Query {{ $labels.query_namespace }}/{{ $labels.query }} misses cameras. Run gecko status."}
      - alert: GeckoSinkFailing
        expr: gecko_query_failing_sinks > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "A sink of query {{ $labels.query_namespace }}/{{ $labels.query }} takes no events."}
      - alert: GeckoOverloaded
        expr: rate(gecko_stream_frames_dropped_total[5m]) > 0.1 * rate(gecko_stream_frames_analysed_total[5m])
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Camera {{ $labels.camera }} drops frames, and there is no room to fork."}
      - alert: GeckoEventsLost
        expr: increase(gecko_outbox_lost_events_total[15m]) > 0
        labels: {severity: critical}
        annotations: {summary: "Pod {{ $labels.pod }} has lost events from a full outbox."}
      - alert: GeckoCertificateExpiring
        expr: gecko_certificate_expiry_timestamp_seconds - time() < 30 * 86400
        for: 2d
        labels: {severity: warning}
        annotations: {summary: "The operator has not renewed its certificate. Run gecko doctor."}
