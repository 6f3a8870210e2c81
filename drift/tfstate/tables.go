package tfstate

// row is one fact about a name. The tables of this file are tried in order, and the first row that matches decides.
type row struct {
	// types has patterns, separated by spaces, for the resource types that the row holds for.
	types string
	// name is a key at any depth. Letter case, separators and digits at the end do not matter. "*x" is any name that
	// ends in x, "*_x" one whose last words are x, and "x*" one whose first words are x. With "PARENT/" before it, the
	// row holds only in that block, and with "/" only for a top-level attribute.
	name   string
	reason string
}

// secretTypes are the resource types that say that they are a password, secret, token or key.
const secretTypes = "*_password *_password_* *_secret *_secret_* *_token *_token_* *_key *_key_*"

// secretValues lists what is secret as a whole, with its keys and numbers.
var secretValues = []row{
	{"*", "user_data*", "a boot script, which often sets up credentials"},
	{"*", "kube_config*", "a cluster's credentials"},
	{"*", "kube_admin_config*", "a cluster's credentials"},
	{secretTypes, "/value", "the secret that the resource stands for"},
	{secretTypes, "/result", "the secret that the resource stands for"},

	{"aws_ssm_parameter", "/value", "may be a SecureString"},
	{"aws_ssm_parameters_by_path", "/values", "may be SecureStrings"},
	{"azurerm_*", "custom_data", "a boot script, which often sets up credentials"},
	{"azurerm_*", "protected_settings", "the secret settings of a machine's extension"},
	{"azurerm_*", "secure_environment_variables", "a container's secrets"},
	{"kubernetes_secret*", "/data", "the entries of a secret"},
	{"kubernetes_secret*", "/binary_data", "the entries of a secret"},
	{"github_*_secret", "/plaintext_value", "the secret"},
	{"github_*_secret", "/encrypted_value", "the secret, sealed for GitHub"},
	{"random_password", "/bcrypt_hash", "allows guessing the password offline"},
	{"random_bytes", "/base64", "made to be a key"},
	{"random_bytes", "/hex", "made to be a key"},
	{"local_sensitive_file", "/content", "the type says so"},
	{"vault_*_secret vault_*_secret_v2", "/data", "the entries of a secret"},
	{"vault_*_secret vault_*_secret_v2", "/data_json", "the entries of a secret"},
	{"vault_*", "client_token", "here it is a login, not a guard against repeated requests"},
}

// notSecrets lists the exceptions to secretNames. Nothing in or under them is secret by its name.
var notSecrets = []row{
	{"*", "creation_token", "guards against a repeated request"},
	{"*", "client_token", "guards against a repeated request"},
	{"*", "*idempotency_token", "guards against a repeated request"},
	{"*", "lock_token", "guards against concurrent writes"},
	{"*", "token_validity_units", "Cognito's units of time, under keys such as access_token"},
	{"*", "*allow_credentials", "a CORS setting"},
	{"*", "proxy_pass", "where nginx forwards to"},
	{"*", "*secret_ref", "names a secret"},
	{"*", "*key_ref", "names an entry of a secret or config map"},
	{"*", "value_from", "names the secret that a variable comes from"},
	{"*", "*existing_secret", "how Helm charts name a Kubernetes secret"},
	{"*", "*existing_secret_key", "how Helm charts name an entry of that secret"},
	{"*", "*image_pull_secrets", "names Kubernetes secrets"},
	{"*", "volume/secret", "mounts a secret by name"},
	{"*", "volumes/secret", "mounts a secret by name"},
	{"*", "sources/secret", "mounts a secret by name, in a projected volume"},
	{"*", "sources/service_account_token", "asks Kubernetes to mount a token"},
	{"google_*", "secret_environment_variables", "names secrets in Secret Manager"},
	{"google_*", "secret_volumes", "names secrets in Secret Manager"},
	{"google_secret_manager_*", "/secret", "names the secret that a version belongs to"},
}

// secretNames lists the names in and under which text is secret.
var secretNames = []row{
	{"*", "*password", "a password"},
	{"*", "*passwords", "passwords"},
	{"*", "*passwd", "a password"},
	{"*", "*passphrase", "a password"},
	{"*", "*_pass", "a password, as in DB_PASS"},
	{"*", "*_pwd", "a password, as in an ODBC connection string"},
	{"*", "*secret", "a secret"},
	{"*", "*secrets", "secrets"},
	{"*", "*token", "a bearer token"},
	{"*", "*credential", "a login"},
	{"*", "*credentials", "a login, or a service account's key file"},
	{"*", "*connection_string", "holds a password or key"},
	{"*", "*connection_strings", "hold passwords or keys"},
	{"*", "*api_key", "authenticates requests"},
	{"*", "*api_keys", "authenticate requests"},
	{"*", "*_app_key", "authenticates requests, or encrypts sessions"},
	{"*", "*access_key", "authenticates requests"},
	{"*", "*account_key", "a storage or service account's key"},
	{"*", "*_auth_key", "authenticates a peer, as in BGP"},
	{"*", "*_service_key", "authenticates requests"},
	{"*", "*license_key", "proves a purchase, and often authenticates an agent"},
	{"*", "*secret_key", "a secret"},
	{"*", "*secret_key_base", "signs a Rails application's sessions"},
	{"*", "*private_key", "the secret half of a key pair"},
	{"*", "*client_key", "the secret half of a client certificate"},
	{"*", "*shared_key", "a VPN's preshared key, or a workspace's key"},
	{"*", "*_psk", "a preshared key"},
	{"*", "*master_key", "unlocks other keys"},
	{"*", "*encryption_key", "a symmetric key, unless it names one in a key service"},
	{"*", "*signing_key", "signs tokens"},
	{"*", "*headers/authorization", "an HTTP request's credentials"},
	{"*", "sig", "the signature in the URL of an Azure SAS"},
	{"*", "dockerconfigjson", "a registry's login"},
	{"*", "string_data", "the entries of a Kubernetes secret"},

	{"aws_kms_* google_kms_*", "plaintext", "what a key service encrypts"},
	{"google_*", "raw_key", "a disk's encryption key"},
	{"google_*", "auth_string", "a Redis password"},
	{"google_apikeys_key", "key_string", "an API key"},
	{"azurerm_* azapi_*", "*primary_key", "an access key; elsewhere it is a table's column"},
	{"azurerm_* azapi_*", "*secondary_key", "an access key"},
	{"azurerm_*", "*_readonly_key", "a Cosmos DB access key"},
	{"azurerm_*", "query_keys/key", "a search service's access key"},
	{"azurerm_*", "*instrumentation_key", "lets anyone write telemetry"},
	{"azurerm_*", "*authorization_key", "lets anyone connect to a circuit"},
	{"azurerm_*", "sas", "a shared access signature"},
	{"helm_*", "set_sensitive", "Helm values that the user calls secret"},
	{"vault_approle_*", "secret_id", "here it is the password, not a name"},
}

// encodings lists the endings that say only how a value is written. The rest of the name decides.
var encodings = []row{
	{"*", "*_wo", "write-only, as in password_wo"},
	{"*", "*_value", "as in secret_value"},
	{"*", "*_string", "as in secret_string"},
	{"*", "*_binary", "as in secret_binary"},
	{"*", "*_data", "as in secret_data"},
	{"*", "*_json", "as in credentials_json"},
	{"*", "*_base64", "as in password_base64"},
	{"*", "*_b64", "as in password_b64"},
	{"*", "*_pem", "as in private_key_pem"},
	{"*", "*_hash", "allows guessing offline, as in password_hash"},
	{"*", "*_v4", "a version, as in ses_smtp_password_v4"},
}

// descriptions lists the names whose text is not secret although its block has a secret's name.
var descriptions = []row{
	{"*", "*_name", "names something, as in secret_name"},
	{"*", "namespace", "names something"},
	{"*", "*_id", "names something, as in kms_key_id"},
	{"*", "*_link", "names something, as in kms_key_self_link"},
	{"*", "*_service_account", "names who uses the secret, as in kms_key_service_account"},
	{"*", "*_provider", "says where the secret is kept, as in credential_provider"},
	{"*", "*_status", "says whether the secret is in use"},
	{"*", "*_type", "says what kind of secret it is"},
	{"*", "*_version", "says which secret it is"},
}

// bags lists the maps and lists of free-form entries. One that holds a secret is sensitive as a whole, because its
// other entries may be secrets under plain names.
var bags = []row{
	{"*", "env", "environment variables"},
	{"*", "*env_vars", "environment variables"},
	{"*", "environment_variable", "environment variables, as blocks"},
	{"*", "*variables", "environment or template variables"},
	{"*", "app_settings", "environment variables"},
	{"*", "data", "the entries of a config map"},
	{"*", "binary_data", "the entries of a config map"},
	{"*", "string_data", "the entries of a secret"},
	{"*", "set", "Helm values"},
	{"*", "set_list", "Helm values"},
	{"*", "set_sensitive", "Helm values"},
	{"aws_elastic_beanstalk_*", "*setting", "options, among them environment variables"},
	{"aws_elastic_beanstalk_*", "all_settings", "options, among them environment variables"},
	{"aws_cloudformation_*", "parameters", "a stack's parameters"},
}

// mapBags lists the names that are bags if they hold a map. As a list, they are blocks with fixed attributes.
var mapBags = []row{
	{"*", "environment", "environment variables"},
}

// secretForms has regular expressions for text that holds a secret, whatever its name. The secret is the first group.
// Only text with the marker is searched, because that is much faster.
var secretForms = []struct{ marker, pattern, reason string }{
	{"uthorization: ", `uthorization: (?:Bearer|Basic|[Tt]oken) ([\w.~+/=-]{8,})`, "an HTTP request's credentials"},
	{"hooks.slack.com/", `hooks\.slack\.com/services/\w+/\w+/(\w+)`, "lets anyone post to a Slack channel"},
	{"@tcp(", `\w:([^\s:$][^\s:]*)@tcp\(`, "the password in a MySQL data source name"},
	{"ghp_", `(ghp_\w{36})`, "a GitHub token"},
	{"github_pat_", `(github_pat_\w{36,})`, "a fine-grained GitHub token"},
}

// echoes lists the top-level attributes that a provider fills from another one. Terraform does not carry marks over
// to them, and a short secret is not traced as a copy.
var echoes = []struct{ types, from, to string }{
	{"terraform_data", "input", "output"},
	{"*", "tags", "tags_all"},
	{"*", "labels", "effective_labels"},
	{"*", "labels", "terraform_labels"},
	{"*", "annotations", "effective_annotations"},
}

// references has regular expressions for text that is no secret, whatever its name.
var references = []struct{ pattern, reason string }{
	{`(?i:true|false)`, "a bool, where only text is allowed"},
	{`arn:aws[a-z-]*:\S+`, "an AWS resource"},
	{`alias/[\w/-]+`, "an AWS KMS key"},
	{`\{\{resolve:\S+\}\}`, "a secret that CloudFormation looks up"},
	{`projects/[^/\s]+/(secrets|locations)/\S+`, "a Google secret or key"},
	{`/subscriptions/[^/\s]+/\S+`, "an Azure resource"},
	{`https://[\w-]+\.vault\.azure\.net/[\w/-]+`, "an entry of an Azure key vault"},
	{`@Microsoft\.KeyVault\(.+\)`, "a secret that App Service looks up"},
	{`\$\{[\w.:/-]+\}|\$\(\w+\)|\$[A-Z]+(_[A-Z]+)+`, "a variable that is filled in later"},
	{`\$?\{\{ .+ \}\}`, "an expression in a Helm template or a GitHub workflow"},
}
