service: research
signals: [ok]
prompts: [digest]
on_failure: degrade
loss: the sources were not digested
