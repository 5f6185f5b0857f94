service: evaluator
needs: [material, guidance, text]
signals: [ok]
prompts: [verify]
on_failure: review
loss: claims were checked by rules alone
