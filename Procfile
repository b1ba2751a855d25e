web: steersman-server web
worker: steersman-server worker
