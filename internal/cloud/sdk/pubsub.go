package sdk

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	pubsub "cloud.google.com/go/pubsub/v2/apiv1"
	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"github.com/googleapis/gax-go/v2"
	"google.golang.org/api/option"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/millrace/millrace/internal/cloud"
	"github.com/millrace/millrace/internal/secret"
)

// subscription uses the plain calls: the streaming client would take in more
// messages than are being stored, and hide outages behind its retries.
type subscription struct {
	Client
	subscriptions *pubsub.SubscriptionAdminClient
	topics        *pubsub.TopicAdminClient
	name          string
}

var noRetries = gax.WithRetry(func() gax.Retryer { return nil })

func (c Client) openPubSub(ctx context.Context, at cloud.QueueAddress) (cloud.Queue, error) {
	access, err := c.Credentials.Google()
	if err != nil {
		return nil, err
	}
	options, err := pubSubOptions(access.Key, cmp.Or(at.Endpoint, access.Endpoint))
	if err != nil {
		return nil, err
	}
	s := subscription{Client: c, name: at.Name}
	// A client keeps its context to renew tokens.
	if s.subscriptions, err = pubsub.NewSubscriptionAdminClient(context.WithoutCancel(ctx), options...); err != nil {
		return nil, noGoogleLogin(err)
	}
	if s.topics, err = pubsub.NewTopicAdminClient(context.WithoutCancel(ctx), options...); err != nil {
		return nil, errors.Join(noGoogleLogin(err), s.subscriptions.Close())
	}
	return s, nil
}

func pubSubOptions(key secret.Value, endpoint string) ([]option.ClientOption, error) {
	address, err := url.Parse(endpoint)
	if endpoint == "" || err != nil {
		return googleLogin(key, false), err
	}
	if address.Scheme == "https" {
		return append(googleLogin(key, true), option.WithEndpoint(net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "443")))), nil
	}
	// No login goes over a line that is not encrypted.
	return append(googleLogin(secret.Value{}, true), option.WithEndpoint(net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "80"))),
		option.WithGRPCDialOption(grpc.WithTransportCredentials(insecure.NewCredentials()))), nil
}

func (s subscription) Receive(ctx context.Context) (all []cloud.Delivery, _ error) {
	const longestPoll = 30 * time.Second
	poll, cancel := context.WithTimeout(ctx, longestPoll)
	defer cancel()
	pulled, err := s.subscriptions.Pull(poll, &pubsubpb.PullRequest{Subscription: s.name, MaxMessages: batchSize}, noRetries)
	if status.Code(err) == codes.DeadlineExceeded { // which is how an empty subscription may answer
		return nil, nil
	}
	for _, m := range pulled.GetReceivedMessages() {
		all = append(all, cloud.Delivery{ID: m.GetMessage().GetMessageId(), Receipt: m.GetAckId(), Body: m.GetMessage().GetData()})
	}
	return all, s.explain(err)
}

func (s subscription) Acknowledge(ctx context.Context, d cloud.Delivery) error {
	return s.explain(s.subscriptions.Acknowledge(ctx, &pubsubpb.AcknowledgeRequest{Subscription: s.name, AckIds: []string{d.Receipt}}, noRetries))
}

func (s subscription) Send(ctx context.Context, to string, body []byte) error {
	if !strings.Contains(to, "/") {
		project, _, _ := strings.Cut(s.name, "/subscriptions/")
		to = project + "/topics/" + to
	}
	_, err := s.topics.Publish(ctx, &pubsubpb.PublishRequest{Topic: to, Messages: []*pubsubpb.PubsubMessage{{Data: body}}}, noRetries)
	return s.explain(err)
}

func (s subscription) Close() error { return errors.Join(s.subscriptions.Close(), s.topics.Close()) }

var httpStatuses = map[codes.Code]int{
	codes.InvalidArgument: http.StatusBadRequest, codes.FailedPrecondition: http.StatusBadRequest, codes.NotFound: http.StatusNotFound,
	codes.Unauthenticated: http.StatusUnauthorized, codes.PermissionDenied: http.StatusForbidden, codes.ResourceExhausted: http.StatusTooManyRequests,
}

func (s subscription) explain(err error) error {
	answer, isAnswer := status.FromError(err)
	if err == nil || !isAnswer {
		return s.Explain(err)
	}
	if code, refused := httpStatuses[answer.Code()]; refused {
		return s.refused(cloud.OfGoogle, cloud.Refusal{Status: code, Message: answer.Message()})
	}
	return unanswered(errors.New(answer.Message()))
}
