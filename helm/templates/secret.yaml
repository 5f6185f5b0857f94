{{- $name := include "inkloop.name" (list . "generated") }}
{{- /* A value is never replaced: the volumes were set up with it. */}}
{{- $data := (lookup "v1" "Secret" .Release.Namespace $name).data | default dict }}
{{- range $secret := include "inkloop.generated" . | fromJsonArray }}
{{- $entry := get $.Values.secrets $secret }}
{{- if not (hasKey $data $entry.key) }}
{{- $_ := set $data $entry.key (randAlphaNum 40 | b64enc) }}
{{- end }}
{{- end }}
{{- if $data }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "inkloop.metadata" (list . "generated") | nindent 2 }}
  annotations:
    # Postgres's volume outlives the release, so its password must too.
    helm.sh/resource-policy: keep
data:
  {{- toYaml $data | nindent 2 }}
{{- end }}
