"""How to reach the brokers, in the words that aiokafka and kafka-python share."""

import ssl
from typing import Any

from tingchao.core.settings import Settings
from tingchao.errors import InputError


def client_options(settings: Settings) -> dict[str, Any]:
    if not settings.kafka:
        raise InputError("Name the brokers with --kafka HOST:PORT.")
    if bool(settings.kafka_username) != bool(settings.kafka_password):
        raise InputError("SASL needs both kafka_username and kafka_password.")
    context = _tls_context(settings)
    protocol = ("SASL_" if settings.kafka_password else "") + ("SSL" if context else "PLAINTEXT")
    options = {"bootstrap_servers": settings.kafka.split(","), "security_protocol": protocol, "ssl_context": context}
    if settings.kafka_password:
        options["sasl_mechanism"] = settings.kafka_mechanism
        options["sasl_plain_username"] = settings.kafka_username
        options["sasl_plain_password"] = settings.kafka_password.get_secret_value()
    return options


def _tls_context(settings: Settings) -> ssl.SSLContext | None:
    """A password is not sent in the clear unless the user says so."""
    is_implied = bool(settings.kafka_password or settings.kafka_ca_file or settings.kafka_cert_file)
    if not (is_implied if settings.kafka_tls is None else settings.kafka_tls):
        return None
    try:
        context = ssl.create_default_context(cafile=settings.kafka_ca_file)
        if settings.kafka_cert_file:
            context.load_cert_chain(settings.kafka_cert_file, settings.kafka_key_file)
    except OSError as error:
        raise InputError(f"Cannot use the Kafka certificates, which must be PEM files: {error}") from error
    return context
