"""What people and orchestrators are shown. Nothing here changes anything."""
