"""Proxies. Every proxy here is the test's own, and no other host is connected to."""

import os

import pytest

from kvqa.errors import InputError, ModelError
from kvqa.models.addresses import is_loopback
from kvqa.models.server import ServerModel

from .scripted import Scripted, reply, said

ELSEWHERE = "http://models.invalid/v1#m"


@pytest.fixture(autouse=True)
def no_proxy_settings(monkeypatch):
    for variable in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(variable)


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST.", "a.localhost", "127.8.0.1", "127.1", "::1", "0.0.0.0"])
def test_every_spelling_of_this_machine_is_loopback(host):
    assert is_loopback(host) and is_loopback("::ffff:127.0.0.1")


@pytest.mark.parametrize("host", ["localhost.example.com", "127.0.0.1.example.com", "192.0.2.1", "2001:db8::1"])
def test_other_hosts_are_not(host):
    assert not is_loopback(host)


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1"])
@pytest.mark.parametrize(
    ("variable", "scheme"), [("HTTP_PROXY", "http"), ("all_proxy", "socks5"), ("ALL_PROXY", "socks")]
)
def test_loopback_never_uses_a_proxy(scripted, monkeypatch, host, variable, scheme):
    server, proxy = scripted(said("direct")), scripted(said("proxied"))
    monkeypatch.setenv(variable, proxy.root.replace("http", scheme))
    assert reply(ServerModel(server.url.replace("127.0.0.1", host)))[0].text == "direct"
    assert not proxy.seen and not proxy.listings


def test_another_host_is_reached_through_the_proxy(scripted, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", scripted(said("proxied")).root)
    assert reply(ServerModel(ELSEWHERE))[0].text == "proxied"


def test_another_host_is_reached_through_a_socks_proxy(scripted, monkeypatch):
    class Socks(Scripted):
        def handle(self):
            self.request.recv(3)
            self.request.sendall(b"\x05\x00")
            assert b"models.invalid" in self.request.recv(256)
            self.request.sendall(b"\x05\x00\x00\x01" + bytes(6))
            super().handle()

    proxy = scripted(said("proxied"))
    proxy.RequestHandlerClass = Socks
    monkeypatch.setenv("ALL_PROXY", proxy.root.replace("http", "socks5"))
    assert reply(ServerModel(ELSEWHERE))[0].text == "proxied"


def test_a_proxy_that_does_not_speak_socks_is_named(scripted, monkeypatch):
    class Deaf(Scripted):
        def handle(self):
            self.request.recv(3)
            self.request.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    proxy = scripted()
    proxy.RequestHandlerClass = Deaf
    monkeypatch.setenv("ALL_PROXY", proxy.root.replace("http", "socks5"))
    with pytest.raises(ModelError, match="the proxy does not connect"):
        reply(ServerModel(ELSEWHERE))


def test_a_malformed_proxy_is_refused_without_its_password(monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks4://me:hunter2@proxy.invalid")
    with pytest.raises(InputError, match="socks5://") as caught:
        ServerModel(ELSEWHERE)
    assert "hunter2" not in str(caught.value)
