package network

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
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
	if file, ok := errors.AsType[*fs.PathError](err); ok {
		return Problem(fmt.Sprintf(`%s: a token's file cannot be read (%s); check AWS_WEB_IDENTITY_TOKEN_FILE, `+
			`or start a session with "aws sso login"`, prefix, file.Err))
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
