package sdk

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/millrace/millrace/internal/cloud"
	"github.com/millrace/millrace/internal/fault"
)

// batchSize is the most messages that one request takes, which is SQS's limit.
const batchSize = 10

// OpenQueue implements cloud.Client.
func (c Client) OpenQueue(ctx context.Context, at cloud.QueueAddress) (cloud.Queue, error) {
	switch at.Service {
	case cloud.SQS:
		return c.openSQS(ctx, at)
	case cloud.AzureQueue:
		return c.openAzureQueue(at)
	case cloud.PubSub:
		return c.openPubSub(ctx, at)
	}
	return nil, fault.Usagef("%s is in no cloud", at)
}

type sqsQueue struct {
	Client
	api  *sqs.Client
	name string
	// urls has those of the names that were looked up.
	urls map[string]*string
}

var sqsHost = regexp.MustCompile(`^sqs\.([a-z0-9-]+)\.amazonaws\.`)

func (c Client) openSQS(ctx context.Context, at cloud.QueueAddress) (cloud.Queue, error) {
	if address, err := url.Parse(at.Name); err == nil && sqsHost.MatchString(address.Host) {
		at.Region = cmp.Or(at.Region, sqsHost.FindStringSubmatch(address.Host)[1])
	}
	config, err := c.awsConfig(ctx, at.Region)
	if err != nil {
		return nil, err
	}
	if config.Region == "" {
		return nil, fault.Usagef("there is no region for %s; give the queue a region in millrace.yaml, or set cloud.aws.region", at.Name)
	}
	api := sqs.NewFromConfig(config, func(o *sqs.Options) { o.BaseEndpoint = cmp.Or(optional(at.Endpoint), o.BaseEndpoint) })
	return &sqsQueue{Client: c, api: api, name: at.Name, urls: map[string]*string{}}, nil
}

func (q *sqsQueue) url(ctx context.Context, name string) (_ *string, err error) {
	if q.urls[name] == nil {
		q.urls[name], err = q.queueURL(ctx, q.api, name)
	}
	return q.urls[name], err
}

func (c Client) queueURL(ctx context.Context, api *sqs.Client, nameOrURL string) (*string, error) {
	if strings.Contains(nameOrURL, "://") {
		return &nameOrURL, nil
	}
	found, err := api.GetQueueUrl(ctx, &sqs.GetQueueUrlInput{QueueName: &nameOrURL})
	if err != nil {
		return nil, fmt.Errorf("look for the queue %s in %s: %w", nameOrURL, api.Options().Region, c.Explain(err))
	}
	return found.QueueUrl, nil
}

func (q *sqsQueue) Receive(ctx context.Context) (all []cloud.Delivery, _ error) {
	const longestPoll = 20
	queue, err := q.url(ctx, q.name)
	if err != nil {
		return nil, err
	}
	received, err := q.api.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{QueueUrl: queue, MaxNumberOfMessages: batchSize, WaitTimeSeconds: longestPoll})
	if err != nil {
		return nil, q.Explain(err)
	}
	for _, m := range received.Messages {
		all = append(all, cloud.Delivery{ID: aws.ToString(m.MessageId), Receipt: aws.ToString(m.ReceiptHandle), Body: []byte(aws.ToString(m.Body))})
	}
	return all, nil
}

func (q *sqsQueue) Acknowledge(ctx context.Context, d cloud.Delivery) error {
	queue, err := q.url(ctx, q.name)
	if err != nil {
		return err
	}
	_, err = q.api.DeleteMessage(ctx, &sqs.DeleteMessageInput{QueueUrl: queue, ReceiptHandle: &d.Receipt})
	return q.Explain(err)
}

func (q *sqsQueue) Send(ctx context.Context, to string, body []byte) error {
	queue, err := q.url(ctx, to)
	if err != nil {
		return err
	}
	m := cloud.Message{To: to}
	if m.IsFIFO() {
		m.GroupID = "millrace"
	}
	_, err = q.api.SendMessage(ctx, &sqs.SendMessageInput{
		QueueUrl: queue, MessageBody: aws.String(string(body)), MessageGroupId: optional(m.GroupID), MessageDeduplicationId: deduplicationID(m),
	})
	return q.Explain(err)
}

func (*sqsQueue) Close() error { return nil }
