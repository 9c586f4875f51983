"""The HTTP and WebSocket face of the tasks. It only checks, parses, queues, calls and answers."""
