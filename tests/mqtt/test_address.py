import pytest

from streamgaze.devices.mqtt.address import parse_address
from streamgaze.errors import SettingsError


@pytest.mark.parametrize(
    ("address", "name", "password"),
    [
        ("mqtt://pc", "mqtt://pc:1883/streamgaze", None),
        ("MQTTS://me:a%20b@pc/lab/1/", "mqtts://pc:8883/lab/1", "a b"),
        ("mqtt://me@lab:p@ss/w#rd?@[::1]:99/lab", "mqtt://[::1]:99/lab", "p@ss/w#rd?"),
    ],
)
def test_addresses(address, name, password):
    broker = parse_address(address)
    assert (broker.name, broker.password) == (name, password)
    assert str(password) not in repr(broker).replace("tls=None", "")


@pytest.mark.parametrize(
    "rest", ["", "/lab", "@pc:70000", "@pc/#", "@pc/a/+", "@pc/$share/g/a", "@pc/a\0", "@pc/a?ca=x.pem", "@"]
)
def test_bad_addresses_are_refused_without_being_quoted(rest):
    with pytest.raises(SettingsError) as refusal:
        parse_address(f"mqtt://me:hunter2{rest}")
    assert "hunter2" not in str(refusal.value)
