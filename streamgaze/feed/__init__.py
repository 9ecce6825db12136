"""The WebSocket feed: server, access rules and client."""
