package network

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// explainCredentials describes a failure to get AWS credentials.
func explainCredentials(err error) Problem {
	if known, ok := errors.AsType[Problem](err); ok {
		return known
	}
	const prefix = "no AWS credentials could be obtained"
	if _, ok := errors.AsType[*processcreds.ProviderError](err); ok {
		return prefix + ": the profile's credential_process failed or printed no credentials; run it to see why"
	}
	return prefix + `; set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, ` +
		`or renew the session with "aws sso login"`
}

// NameRefusedRoles is an API option for the AWS SDK. It turns a failure to assume a role into a Problem that names
// the role. Only the request knows which one that is, since a profile may assume several in a row.
func NameRefusedRoles(stack *middleware.Stack) error {
	explain := func(
		ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler,
	) (middleware.InitializeOutput, middleware.Metadata, error) {
		out, metadata, err := next.HandleInitialize(ctx, in)
		if err == nil {
			return out, metadata, nil
		}
		switch input := in.Parameters.(type) {
		case *sts.AssumeRoleInput:
			err = explainSTS(err, input.RoleArn, "check that the role exists, that its trust policy allows "+
				"these credentials sts:AssumeRole, and that they are valid")
		case *sts.AssumeRoleWithWebIdentityInput:
			err = explainSTS(err, input.RoleArn, "check that the role exists, that its trust policy allows "+
				`sts:AssumeRoleWithWebIdentity for the token's issuer, "aud" and "sub", and that the token is fresh`)
		}
		return out, metadata, err
	}
	return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("NameRefusedRoles", explain), middleware.Before)
}

func explainSTS(err error, role *string, remedy string) Problem {
	cause := ExplainNetwork(err)
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && response.HTTPStatusCode() != 0 {
		remedies := Remedies{http.StatusBadRequest: remedy, http.StatusForbidden: remedy}
		cause = remedies.ExplainCode(response.HTTPStatusCode(), codeOf(err))
	}
	return Problem(fmt.Sprintf("STS gave no credentials for the role %+.300q: %s", aws.ToString(role), cause))
}

// NameUnreadableToken is an option for the SDK's web identity provider, whose own error for that has no type.
func NameUnreadableToken(options *stscreds.WebIdentityRoleOptions) {
	options.TokenRetriever = tokenFile{options.TokenRetriever}
}

type tokenFile struct {
	stscreds.IdentityTokenRetriever
}

func (f tokenFile) GetIdentityToken() ([]byte, error) {
	token, err := f.IdentityTokenRetriever.GetIdentityToken()
	if err != nil {
		return nil, Problem("the file with the token for the AWS role cannot be read; " +
			"check AWS_WEB_IDENTITY_TOKEN_FILE, or the profile's web_identity_token_file")
	}
	return token, nil
}
