"""HTTP itself: connections, middleware, request bodies and errors."""
