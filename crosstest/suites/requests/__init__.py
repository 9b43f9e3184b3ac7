"""What a module asks of its code generator: each request is honoured or refused."""
