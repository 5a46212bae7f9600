<!-- Grafana's user. Anyone who can see a dashboard can run any SQL as it, so it can only read, and only this database. -->
<clickhouse>
  <profiles>
    <grafana>
      <readonly>1</readonly>
      <max_execution_time>60</max_execution_time>
      <max_memory_usage>2000000000</max_memory_usage>
      <!-- The query log would keep the names that `tingchao forget` erases. -->
      <log_queries>0</log_queries>
      <constraints>
        <!-- The plugin sets this with every query. -->
        <max_execution_time><changeable_in_readonly/></max_execution_time>
      </constraints>
    </grafana>
  </profiles>
  <users>
    <grafana>
      <password from_env="GRAFANA_CLICKHOUSE_PASSWORD"/>
      <networks><ip>::/0</ip></networks>
      <profile>grafana</profile>
      <grants>
        <query>GRANT SELECT ON tingchao.*</query>
        <!-- These hold the key with which commands give orders to the tracker. -->
        <query>REVOKE SELECT ON tingchao.writer_*</query>
      </grants>
    </grafana>
  </users>
</clickhouse>
