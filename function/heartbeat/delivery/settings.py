"""The [notify.NAME] tables."""

from pydantic import SecretStr, field_validator

from heartbeat.core.settings import SecretUrl, Settings


class NotifySettings(Settings):
    url: SecretUrl
    secret: SecretStr | None = None

    @field_validator("secret")
    @classmethod
    def _is_a_signing_key(cls, secret: SecretStr) -> SecretStr:
        from standardwebhooks import Webhook

        try:
            Webhook(secret.get_secret_value())
        except Exception:
            raise ValueError(
                "is not a Standard Webhooks secret, which is whsec_ and then base64. "
                "Make one with: echo whsec_$(openssl rand -base64 32)"
            ) from None
        return secret
