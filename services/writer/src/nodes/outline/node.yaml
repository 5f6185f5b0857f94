service: writer
needs: [material, guidance]
signals: [ok]
prompts: [outline]
on_failure: degrade
loss: there was no outline
