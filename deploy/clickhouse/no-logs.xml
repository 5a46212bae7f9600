<!--
  For ClickHouse's config.d. Its logs quote statements, with the names and words that `tingchao forget` erases, and its
  log tables grow without limit. Tingchao reads none of them.
-->
<clickhouse>
  <!-- Even an error or a crash is logged with its statement, so no level is safe. Clients still get their errors. -->
  <logger replace="replace">
    <level>none</level>
    <console>false</console>
  </logger>
  <send_crash_reports>
    <enabled>false</enabled>
  </send_crash_reports>

  <aggregated_zookeeper_log remove="remove"/>
  <asynchronous_insert_log remove="remove"/>
  <asynchronous_metric_log remove="remove"/>
  <azure_queue_log remove="remove"/>
  <background_schedule_pool_log remove="remove"/>
  <backup_log remove="remove"/>
  <blob_storage_log remove="remove"/>
  <bucketed_metric_log remove="remove"/>
  <crash_log remove="remove"/>
  <dead_letter_queue remove="remove"/>
  <delta_lake_metadata_log remove="remove"/>
  <error_log remove="remove"/>
  <filesystem_cache_log remove="remove"/>
  <filesystem_read_prefetches_log remove="remove"/>
  <iceberg_metadata_log remove="remove"/>
  <metric_log remove="remove"/>
  <opentelemetry_span_log remove="remove"/>
  <part_log remove="remove"/>
  <predicate_statistics_log remove="remove"/>
  <processors_profile_log remove="remove"/>
  <query_log remove="remove"/>
  <query_metric_log remove="remove"/>
  <query_plan_log remove="remove"/>
  <query_thread_log remove="remove"/>
  <query_views_log remove="remove"/>
  <s3queue_log remove="remove"/>
  <session_log remove="remove"/>
  <text_log remove="remove"/>
  <trace_log remove="remove"/>
  <transactions_info_log remove="remove"/>
  <transposed_metric_log remove="remove"/>
  <zookeeper_connection_log remove="remove"/>
  <zookeeper_log remove="remove"/>
</clickhouse>
