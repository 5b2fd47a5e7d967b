package sdk

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/millrace/millrace/internal/cloud"
	"github.com/millrace/millrace/internal/fault"
)

// PublishSNS implements cloud.Client.
func (c Client) PublishSNS(ctx context.Context, m cloud.Message) (string, error) {
	topic := m.To
	if parsed, err := arn.Parse(topic); err == nil {
		m.Region = parsed.Region
	}
	config, err := c.messageConfig(ctx, m)
	if err != nil {
		return "", err
	}
	client := sns.NewFromConfig(config)
	if !arn.IsARN(topic) {
		if topic, err = c.findTopic(ctx, client, m.To); err != nil {
			return "", err
		}
	}
	sent, err := client.Publish(ctx, &sns.PublishInput{
		TopicArn: &topic, Message: &m.Body, Subject: optional(m.Subject),
		MessageGroupId: optional(m.GroupID), MessageDeduplicationId: deduplicationID(m),
	})
	if err != nil {
		return "", fmt.Errorf("publish to the topic %s: %w", m.To, c.Explain(err))
	}
	return aws.ToString(sent.MessageId), nil
}

// findTopic creates none: a misspelt name would send alerts to nobody.
func (c Client) findTopic(ctx context.Context, client *sns.Client, name string) (string, error) {
	var names []string
	for pages := sns.NewListTopicsPaginator(client, &sns.ListTopicsInput{}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return "", fmt.Errorf("look for the topic %s, which its ARN would spare: %w", name, c.Explain(err))
		}
		for _, topic := range page.Topics {
			full := aws.ToString(topic.TopicArn)
			if strings.HasSuffix(full, ":"+name) {
				return full, nil
			}
			names = append(names, full[strings.LastIndex(full, ":")+1:])
		}
	}
	return "", fmt.Errorf("there is no topic %s in %s%s", name, client.Options().Region, cmp.Or(fault.Suggest(name, names), "; check the region, or create it"))
}

// SendSQS implements cloud.Client.
func (c Client) SendSQS(ctx context.Context, m cloud.Message) (string, error) {
	config, err := c.messageConfig(ctx, m)
	if err != nil {
		return "", err
	}
	client := sqs.NewFromConfig(config)
	queue, err := c.queueURL(ctx, client, m.To)
	if err != nil {
		return "", err
	}
	sent, err := client.SendMessage(ctx, &sqs.SendMessageInput{
		QueueUrl: queue, MessageBody: &m.Body, MessageGroupId: optional(m.GroupID), MessageDeduplicationId: deduplicationID(m),
	})
	if err != nil {
		return "", fmt.Errorf("send to the queue %s: %w", m.To, c.Explain(err))
	}
	return aws.ToString(sent.MessageId), nil
}

func (c Client) messageConfig(ctx context.Context, m cloud.Message) (aws.Config, error) {
	config, err := c.awsConfig(ctx, m.Region)
	if err == nil && config.Region == "" {
		err = fault.Usagef("there is no region for %s; set awsRegion on the component, or cloud.aws.region in millrace.yaml", m.To)
	}
	return config, err
}

func deduplicationID(m cloud.Message) *string {
	if !m.IsFIFO() {
		return optional(m.DeduplicationID)
	}
	return aws.String(cmp.Or(m.DeduplicationID, rand.Text()))
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
