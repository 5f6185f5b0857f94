service: evolution
needs: [guidance, text]
signals: [ok]
prompts: [reflect, infer, system.reflect]
on_failure: ignore
loss: nothing was learned
