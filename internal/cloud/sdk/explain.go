package sdk

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/storage"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/aws/smithy-go"
	awshttp "github.com/aws/smithy-go/transport/http"
	"google.golang.org/api/googleapi"

	"github.com/millrace/millrace/internal/cloud"
	"github.com/millrace/millrace/internal/fault"
)

// Explain implements bucket.Driver, for any of the libraries' errors. Their own
// texts run to many lines, and may hold a URL with a token in it.
func (c Client) Explain(err error) error {
	var (
		amazon      smithy.APIError
		amazonReply *awshttp.ResponseError
		google      *googleapi.Error
		googleToken *auth.Error
		azure       *azcore.ResponseError
		azureToken  *azidentity.AuthenticationFailedError
		request     *url.Error
		connection  *net.OpError
	)
	switch {
	case errors.As(err, &amazon) && errors.As(err, &amazonReply):
		return c.refused(cloud.OfAWS, cloud.Refusal{Status: amazonReply.HTTPStatusCode(), Code: amazon.ErrorCode(), Message: amazon.ErrorMessage()})
	case errors.As(err, &amazonReply) && amazonReply.HTTPStatusCode() >= http.StatusBadRequest: // a proxy's page
		return c.refused(cloud.OfAWS, cloud.Refusal{Status: amazonReply.HTTPStatusCode(), Message: http.StatusText(amazonReply.HTTPStatusCode())})
	case errors.As(err, &google):
		return c.refused(cloud.OfGoogle, cloud.Refusal{Status: google.Code, Message: google.Message})
	case errors.Is(err, storage.ErrObjectNotExist) || errors.Is(err, storage.ErrBucketNotExist):
		return c.refused(cloud.OfGoogle, cloud.Refusal{Status: http.StatusNotFound, Message: "not found"})
	case errors.As(err, &azure):
		return c.refused(cloud.OfAzure, cloud.Refusal{Status: azure.StatusCode, Code: azure.ErrorCode})
	case errors.As(err, &googleToken) && googleToken.Response != nil:
		return c.loginRefused(cloud.OfGoogle, googleToken.Response.StatusCode, string(googleToken.Body))
	case errors.As(err, &azureToken) && azureToken.RawResponse != nil:
		return c.loginRefused(cloud.OfAzure, azureToken.RawResponse.StatusCode, azureToken.Error())
	case errors.As(err, &azureToken): // which keeps only the text of a network's error
		return unanswered(azureToken)
	case errors.As(err, &request):
		return unanswered(request.Err)
	case errors.As(err, &connection):
		return unanswered(connection)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return unanswered(errors.New("the connection was cut"))
	}
	return err
}

// unanswered only quotes its cause, which may be an io.EOF that ends no file.
func unanswered(cause error) error {
	line, _, _ := strings.Cut(cause.Error(), "\n")
	return fault.Transient(fmt.Errorf("no answer: %s; check the network, and cloud: in millrace.yaml", line))
}

// passingCodes are Amazon's for trouble that passes, under a status that does not say so.
var passingCodes = []string{"ConditionalRequestConflict", "Conflict", "OperationAborted", "RequestTimeout", "Throttling", "ThrottlingException"}

// loginCodes are likewise for a login that is not valid.
var loginCodes = []string{"ExpiredToken", "ExpiredTokenException", "InvalidSignatureException", "UnrecognizedClientException"}

func passes(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests ||
		status >= http.StatusInternalServerError && status != http.StatusNotImplemented
}

func (c Client) refused(vendor string, refusal cloud.Refusal) error {
	switch {
	case passes(refusal.Status) || slices.Contains(passingCodes, refusal.Code):
		return fault.Transient(refusal)
	case refusal.Status == http.StatusUnauthorized || refusal.Status == http.StatusForbidden || slices.Contains(loginCodes, refusal.Code):
		return c.denied(vendor, refusal)
	case refusal.Status == http.StatusNotFound:
		return fmt.Errorf("%w; check the name", refusal)
	}
	return refusal
}

// loginRefused is no cloud.Refusal, whose status would speak of the thing asked for.
func (c Client) loginRefused(vendor string, status int, reply string) error {
	err := fmt.Errorf("the login was refused with status %d (%.400s)", status, strings.Join(strings.Fields(strings.ReplaceAll(reply, "--", "")), " "))
	if passes(status) {
		return fault.Transient(err)
	}
	return c.denied(vendor, err)
}

func (c Client) denied(vendor string, err error) error {
	err = fmt.Errorf("%w; check cloud.%s in millrace.yaml, and its permissions", err, vendor)
	if c.Credentials.MayRotate(vendor) {
		return fault.Stale(err)
	}
	return err
}
