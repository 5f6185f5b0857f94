apiVersion: v2
name: inkloop
description: Turns briefs into finished, cited articles with nobody watching
type: application
version: 0.3.0
appVersion: 0.3.0
kubeVersion: ">=1.27.0-0"
