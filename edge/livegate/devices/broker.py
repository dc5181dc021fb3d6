"""The connection to an MQTT broker."""

import ssl
import sys
import threading
from collections.abc import Callable
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from livegate.devices.health import Health
from livegate.devices.settings import MqttConfig
from livegate.door.events import Part
from livegate.errors import ConfigError, DeviceError

MAX_QUEUED = 200
RECONNECT_DELAYS_S = (1, 10)
_KEEPALIVE_S = 10
_EXPIRY_S = 2
_MAX_PACKET_BYTES = 65536


class _Client(Client):
    """paho's `is_connected` stays true when its thread has died, so the thread says so itself."""

    def __init__(self, client_id: str) -> None:
        super().__init__(CallbackAPIVersion.VERSION2, client_id, protocol=MQTTProtocolVersion.MQTTv5)
        self.ended = threading.Event()

    def loop_forever(self, timeout: float = 1.0, retry_first_connection: bool = False) -> MQTTErrorCode:
        try:
            return super().loop_forever(timeout, retry_first_connection)
        finally:
            self.ended.set()


def _tls_context(config: MqttConfig) -> ssl.SSLContext:
    place = "ca_file"
    try:
        context = ssl.create_default_context(cafile=config.ca_file)
        # Python 3.13 would refuse a CA made as mosquitto-tls(7) says. The chain and the name are still checked.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if config.cert_file:
            place = "cert_file and key_file"
            # With no password OpenSSL would ask the terminal for one.
            context.load_cert_chain(config.cert_file, config.key_file, password="")
    except OSError as error:
        raise ConfigError(f"mqtt.{place}: expected unencrypted PEM, and got: {error.strerror}") from error
    return context


class Broker:
    """No call waits for the network, except `await_connection` and `close`. Listeners run on paho's thread."""

    def __init__(self, config: MqttConfig, door: str, health: Health, *, probe: bool = False) -> None:
        """A `probe` only logs in, so that it neither displaces the running door nor speaks for it."""
        self._config, self._health, self._probe = config, health, probe
        self.root = f"{config.prefix.rstrip('/')}/{door}"
        self.availability_topic = f"{self.root}/availability"
        self._listeners: dict[str, Callable[[MQTTMessage], None]] = {}
        self._greeters: list[Callable[[], None]] = []
        self._tried = threading.Event()
        self._connected = self._closing = False

        client = self._client = _Client(f"livegate-{door}.probe" if probe else f"livegate-{door}")
        if config.tls:
            client.tls_set_context(_tls_context(config))
        if config.username:
            client.username_pw_set(config.username, config.password.reveal() if config.password else None)
        if not probe:
            client.will_set(self.availability_topic, "offline", qos=1, retain=True)
        client.max_queued_messages_set(MAX_QUEUED)
        client.reconnect_delay_set(*RECONNECT_DELAYS_S)
        # Otherwise one exception in a callback would end all reconnection.
        client.suppress_exceptions = True
        client.on_connect, client.on_connect_fail = self._on_connect, self._on_connect_fail
        client.on_disconnect, client.on_subscribe = self._on_disconnect, self._on_subscribe
        client.on_message = lambda _client, _data, message: self._listeners[message.topic](message)
        client.on_publish = self._on_publish

    def listen(self, topic: str, listener: Callable[[MQTTMessage], None]) -> None:
        self._listeners[topic] = listener

    def on_each_connection(self, greeter: Callable[[], None]) -> None:
        self._greeters.append(greeter)

    def start(self) -> None:
        port = self._config.port or (8883 if self._config.tls else 1883)
        limits = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        limits.MaximumPacketSize = _MAX_PACKET_BYTES
        # A clean start each time: the broker keeps nothing for us while we are away.
        self._client.connect_async(self._config.host, port, _KEEPALIVE_S, clean_start=True, properties=limits)
        self._client.loop_start()

    def await_connection(self, timeout_s: float) -> bool:
        self._tried.wait(timeout_s)
        return self._connected

    def send_now(self, topic: str, payload: str, *, retain: bool = False) -> bool:
        """Send at once or never. Gives whether it was sent."""
        if self._probe or not self._connected:
            return False
        expiry = Properties(PacketTypes.PUBLISH)  # type: ignore[no-untyped-call]
        if not retain:
            # Nor may the broker keep it for a subscriber that is away.
            expiry.MessageExpiryInterval = _EXPIRY_S
        return self._client.publish(topic, payload, 0, retain, expiry).rc == MQTTErrorCode.MQTT_ERR_SUCCESS

    def send_eventually(self, topic: str, payload: str) -> bool:
        """Queue through an outage. Gives whether there was room."""
        return self._client.publish(topic, payload, qos=1).rc != MQTTErrorCode.MQTT_ERR_QUEUE_SIZE

    def check(self) -> None:
        if self._client.ended.is_set():
            raise DeviceError("the MQTT thread has died")

    def close(self, timeout_s: float) -> bool:
        """Gives whether the thread has ended."""
        self._closing = True
        # A clean disconnection does not send the will.
        self.send_now(self.availability_topic, "offline", retain=True)
        self._client.disconnect()
        return self._client.ended.wait(timeout_s)

    def _fail(self, detail: str) -> None:
        self._connected = False
        if not self._closing:
            self._health.fail(Part.MQTT, detail)
        self._tried.set()

    def _on_connect(self, client: Client, _data: Any, _flags: Any, reason: ReasonCode, _properties: Any) -> None:
        if reason.is_failure:
            self._fail(f"the broker refused the connection: {reason}")
            return
        for topic in self._listeners:
            # Without this, a retained message looks like a new one to a client that was already subscribed.
            client.subscribe(topic, options=SubscribeOptions(qos=0, retainAsPublished=True))
        self._connected = True
        self._health.recover(Part.MQTT)
        self.send_now(self.availability_topic, "online", retain=True)
        for greeter in self._greeters:
            greeter()
        self._tried.set()

    def _on_connect_fail(self, _client: Client, _data: Any) -> None:
        # paho calls this while it handles the error.
        self._fail(f"cannot connect to {self._config.host}: {sys.exception()}")

    def _on_disconnect(self, _client: Client, _data: Any, _flags: Any, _reason: ReasonCode, _properties: Any) -> None:
        if self._connected:
            self._fail("the connection was lost (if that repeats, does another door have this name?)")
        elif Part.MQTT not in self._health.faults():
            self._fail("the broker closed the connection: check `tls`, `port` and the client certificate")

    def _on_subscribe(self, _client: Client, _data: Any, _id: int, reasons: list[ReasonCode], _properties: Any) -> None:
        if reasons[0].is_failure:
            self._health.fail(Part.MQTT, f"the broker refused a subscription: {reasons[0]}")

    def _on_publish(self, _client: Client, _data: Any, _id: int, reason: ReasonCode, _properties: Any) -> None:
        if reason.is_failure:
            self._health.fail(Part.MQTT, f"the broker refused an event: {reason}")
