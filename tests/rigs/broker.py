"""A real Apache Kafka node, started as `make kafka` starts it."""

import subprocess
import uuid
from contextlib import closing
from pathlib import Path

from kafka import KafkaAdminClient, KafkaProducer, TopicPartition
from kafka.admin import ACL, ACLOperation, ACLPermissionType, ACLResourcePatternType, ResourcePattern, ResourceType

from rigs.processes import Process, free_port, is_listening

START = Path(__file__).parents[2] / "deploy" / "kafka-local" / "start"
USER, PASSWORD = "analyst", "broker-password-71"
GUEST = "guest"  # has the same password, and only the rights that a test grants


class Broker(Process):
    """It has a plain listener, and one with SASL over TLS."""

    def __init__(self, folder):
        self.port, self.secure_port, controller = free_port(), free_port(), free_port()
        self.address, self.certificate = f"127.0.0.1:{self.port}", Path(folder, "certificate.pem")
        key, both = Path(folder, "key.pem"), Path(folder, "both.pem")
        request = "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
        subprocess.run([*request.split(), "-keyout", key, "-out", self.certificate], check=True, capture_output=True)
        both.write_text(key.read_text() + self.certificate.read_text())
        listeners = f"PLAINTEXT://{self.address},SECURE://127.0.0.1:{self.secure_port}"
        users = f'user_{USER}="{PASSWORD}" user_{GUEST}="{PASSWORD}"'
        login = f"org.apache.kafka.common.security.plain.PlainLoginModule required {users};"
        Path(folder, "extra.properties").write_text(
            f"listeners={listeners},CONTROLLER://127.0.0.1:{controller}\nadvertised.listeners={listeners}\n"
            "listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SECURE:SASL_SSL\n"
            f"sasl.enabled.mechanisms=PLAIN\nlistener.name.secure.plain.sasl.jaas.config={login}\n"
            f"ssl.keystore.type=PEM\nssl.keystore.location={both}\nmessage.max.bytes=8000000\n"
            "authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer\n"
            f"super.users=User:ANONYMOUS;User:{USER}\n"
        )
        super().__init__("bash", START, folder, self.port, controller)

    def start(self):
        super().start()
        self.wait_for(lambda: is_listening(self.port) and is_listening(self.secure_port), seconds=600)
        return self

    def new_topic(self, partitions=4, name=None):
        name = name or f"posts-{uuid.uuid4().hex[:8]}"
        with closing(KafkaAdminClient(bootstrap_servers=self.address)) as admin:
            admin.create_topics({name: {"num_partitions": partitions}}, wait_for_metadata=True)
        return name

    def delete_topic(self, name):
        with closing(KafkaAdminClient(bootstrap_servers=self.address)) as admin:
            admin.delete_topics([name])
            self.wait_for(lambda: name not in admin.list_topics())

    def expire(self, topic, partitions=1):
        """Moves each partition's start to its end, as retention does."""
        with closing(KafkaAdminClient(bootstrap_servers=self.address)) as admin:
            admin.delete_records({TopicPartition(topic, number): -1 for number in range(partitions)})

    def forget_group(self, group):
        with closing(KafkaAdminClient(bootstrap_servers=self.address)) as admin:

            def is_forgotten():
                admin.delete_groups([group])
                return group not in str(admin.list_groups())

            self.wait_for(is_forgotten, every=0.5)

    def grant(self, operation, kind, name, permission="ALLOW"):
        """To the guest. A group's name is a prefix."""
        match = ACLResourcePatternType.PREFIXED if kind == "GROUP" else ACLResourcePatternType.LITERAL
        resource = ResourcePattern(ResourceType[kind], name, match)
        acl = ACL(f"User:{GUEST}", "*", ACLOperation[operation], ACLPermissionType[permission], resource)
        with closing(KafkaAdminClient(bootstrap_servers=self.address)) as admin:
            admin.create_acls([acl])

    def producer(self, **options):
        return closing(KafkaProducer(bootstrap_servers=self.address, max_request_size=8_000_000, **options))

    def send(self, topic, values, partitions=4, **options):
        """Round the partitions, and confirmed."""
        with self.producer(linger_ms=10, **options) as producer:
            encoded = (value.encode() if isinstance(value, str) else value for value in values)
            sent = [producer.send(topic, value, b"k", partition=i % partitions) for i, value in enumerate(encoded)]
            for confirmation in sent:
                confirmation.get(120)
