"""The one interface under the commands, the page and the agents' tools."""
