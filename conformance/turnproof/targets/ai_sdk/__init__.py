"""A route that the AI SDK's `useChat` calls."""
