# Curio's Cuzk.Address. Either replica takes its calls: a standby passes them on.
apiVersion: v1
kind: Service
metadata: { name: drover }
spec:
  selector: { app.kubernetes.io/name: drover }
  ports: [{ name: proofs, port: 9820, targetPort: proofs, appProtocol: tcp }]
