service: research
signals: [ok]
prompts: [plan, code.plan]
on_failure: degrade
loss: there was no plan
