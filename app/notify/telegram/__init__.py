"""The Telegram surface. It holds no rules: every action goes through `Steering.act`."""
