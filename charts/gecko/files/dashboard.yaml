uid: gecko
title: Gecko
schemaVersion: 39
refresh: 30s
time: {from: now-6h, to: now}
templating:
  list: [{name: source, label: Data source, type: datasource, query: prometheus}]
panels:
  - &panel
    type: timeseries
    datasource: {type: prometheus, uid: "${source}"}
    fieldConfig: {defaults: {min: 0}}
    title: Cameras analysed
    gridPos: {x: 0, "y": 0, w: 8, h: 8}
    targets:
      - expr: gecko_query_streaming
        legendFormat: "{{query_namespace}}/{{query}}"
  - <<: *panel
    title: Cameras not analysed
    gridPos: {x: 8, "y": 0, w: 8, h: 8}
    targets:
      - expr: (gecko_query_cameras - gecko_query_streaming) * (1 - gecko_query_suspended)
        legendFormat: "{{query_namespace}}/{{query}}"
  - <<: *panel
    title: F1 against the golden model
    gridPos: {x: 16, "y": 0, w: 8, h: 8}
    targets:
      - expr: gecko_query_f1
        legendFormat: "{{query_namespace}}/{{query}}"
  - <<: *panel
    title: Device load
    gridPos: {x: 0, "y": 8, w: 8, h: 8}
    fieldConfig: {defaults: {min: 0, unit: percentunit}}
    targets:
      - expr: gecko_node_load
        legendFormat: "{{node}}"
  - <<: *panel
    title: Share of the stream limit
    gridPos: {x: 8, "y": 8, w: 8, h: 8}
    fieldConfig: {defaults: {min: 0, unit: percentunit}}
    targets:
      - expr: gecko_node_streams / gecko_node_max_streams
        legendFormat: "{{node}}"
  - <<: *panel
    title: Decisions in 15 minutes
    gridPos: {x: 16, "y": 8, w: 8, h: 8}
    targets:
      - expr: sum by (reason) (increase(gecko_decisions_total[15m]))
        legendFormat: "{{reason}}"
  - <<: *panel
    title: Frames analysed a second
    gridPos: {x: 0, "y": 16, w: 8, h: 8}
    targets:
      - expr: sum by (camera_namespace, camera) (rate(gecko_stream_frames_analysed_total[5m]))
        legendFormat: "{{camera_namespace}}/{{camera}}"
  - <<: *panel
    title: Frames dropped a second
    gridPos: {x: 8, "y": 16, w: 8, h: 8}
    targets:
      - expr: sum by (camera_namespace, camera) (rate(gecko_stream_frames_dropped_total[5m]))
        legendFormat: "{{camera_namespace}}/{{camera}}"
  - <<: *panel
    title: From frame to event, p95
    gridPos: {x: 16, "y": 16, w: 8, h: 8}
    fieldConfig: {defaults: {min: 0, unit: s}}
    targets:
      - expr: histogram_quantile(0.95, sum by (le) (rate(gecko_stream_latency_seconds_bucket[5m])))
        legendFormat: "all cameras"
  - <<: *panel
    title: Events waiting in pods
    gridPos: {x: 0, "y": 24, w: 8, h: 8}
    targets:
      - expr: gecko_outbox_events
        legendFormat: "{{pod}}"
  - <<: *panel
    title: Failing sinks
    gridPos: {x: 8, "y": 24, w: 8, h: 8}
    targets:
      - expr: gecko_query_failing_sinks
        legendFormat: "{{query_namespace}}/{{query}}"
  - <<: *panel
    title: Retrainings running or queued
    gridPos: {x: 16, "y": 24, w: 8, h: 8}
    targets:
      - expr: gecko_query_retraining + gecko_query_queued
        legendFormat: "{{query_namespace}}/{{query}}"
  - <<: *panel
    title: Objects in each zone
    gridPos: {x: 0, "y": 32, w: 12, h: 8}
    targets:
      - expr: sum by (camera_namespace, camera, query, place) (gecko_occupancy)
        legendFormat: "{{camera_namespace}}/{{camera}} {{query}} {{place}}"
  - <<: *panel
    title: Objects counted in the last hour
    gridPos: {x: 12, "y": 32, w: 12, h: 8}
    targets:
      - expr: sum by (camera_namespace, camera, query, place, direction) (increase(gecko_counted_total[1h]))
        legendFormat: "{{camera_namespace}}/{{camera}} {{query}} {{place}} {{direction}}"
