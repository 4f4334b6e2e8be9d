"""The methods that turn a grey array into an `Eye`."""
