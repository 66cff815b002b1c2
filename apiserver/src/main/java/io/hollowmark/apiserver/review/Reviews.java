package io.hollowmark.apiserver.review;

import com.google.common.base.Ascii;
import com.google.protobuf.Message;
import io.hollowmark.apiserver.authentication.ServiceAccountTokens;
import io.hollowmark.apiserver.request.RequestInfo;
import io.hollowmark.apiserver.request.User;
import io.hollowmark.k8s.authentication.v1.SelfSubjectReview;
import io.hollowmark.k8s.authentication.v1.SelfSubjectReviewStatus;
import io.hollowmark.k8s.authentication.v1.TokenReview;
import io.hollowmark.k8s.authentication.v1.TokenReviewStatus;
import io.hollowmark.k8s.authentication.v1.UserInfo;
import io.hollowmark.k8s.authorization.v1.SelfSubjectAccessReview;
import io.hollowmark.k8s.authorization.v1.SelfSubjectRulesReview;
import io.hollowmark.k8s.authorization.v1.SubjectAccessReview;
import io.hollowmark.k8s.authorization.v1.SubjectAccessReviewStatus;
import io.hollowmark.k8s.authorization.v1.SubjectRulesReviewStatus;
import io.hollowmark.kube.object.Kind;
import java.util.List;
import java.util.Optional;

/**
 * The resources that are questions, and store nothing. This server authorizes every known caller
 * for everything, and says so.
 */
public final class Reviews {
  private static final String WHO = "authentication.k8s.io";
  private static final String MAY = "authorization.k8s.io";
  public static final List<Kind<?>> KINDS =
      List.of(
          kind(WHO, SelfSubjectReview.getDefaultInstance()),
          kind(WHO, TokenReview.getDefaultInstance()),
          kind(MAY, SelfSubjectAccessReview.getDefaultInstance()),
          kind(MAY, SelfSubjectRulesReview.getDefaultInstance()),
          kind(MAY, SubjectAccessReview.getDefaultInstance()));
  private static final SubjectAccessReviewStatus ALLOWED =
      SubjectAccessReviewStatus.newBuilder().setAllowed(true).build();

  private Reviews() {}

  public static Optional<Kind<?>> at(RequestInfo request) {
    return KINDS.stream()
        .filter(
            kind ->
                kind.plural().equals(request.resource())
                    && kind.group().equals(request.group())
                    && kind.version().equals(request.version()))
        .findFirst();
  }

  public static Message answer(Message question, User caller, ServiceAccountTokens tokens) {
    if (question instanceof SelfSubjectReview review) {
      return review.toBuilder()
          .setStatus(SelfSubjectReviewStatus.newBuilder().setUserInfo(user(caller)))
          .build();
    }
    if (question instanceof TokenReview review) {
      List<String> audiences = review.getSpec().getAudiencesList();
      return review.toBuilder()
          .setStatus(
              tokens
                  .bearer(review.getSpec().getToken(), audiences)
                  .map(
                      bearer ->
                          TokenReviewStatus.newBuilder()
                              .setAuthenticated(true)
                              .setUser(user(bearer))
                              .addAllAudiences(
                                  audiences.stream()
                                      .filter(
                                          each ->
                                              tokens
                                                  .bearer(
                                                      review.getSpec().getToken(), List.of(each))
                                                  .isPresent())
                                      .toList()))
                  .orElseGet(() -> TokenReviewStatus.newBuilder().setError("invalid bearer token")))
          .build();
    }
    if (question instanceof SelfSubjectRulesReview review) {
      SubjectRulesReviewStatus.Builder rules = SubjectRulesReviewStatus.newBuilder();
      rules.addResourceRulesBuilder().addVerbs("*").addApiGroups("*").addResources("*");
      rules.addNonResourceRulesBuilder().addVerbs("*").addNonResourceURLs("*");
      return review.toBuilder().setStatus(rules).build();
    }
    return question instanceof SelfSubjectAccessReview review
        ? review.toBuilder().setStatus(ALLOWED).build()
        : ((SubjectAccessReview) question).toBuilder().setStatus(ALLOWED).build();
  }

  private static UserInfo user(User caller) {
    return UserInfo.newBuilder()
        .setUsername(caller.name())
        .addAllGroups(caller.allGroups())
        .build();
  }

  private static <T extends Message> Kind<T> kind(String group, T prototype) {
    String name = prototype.getDescriptorForType().getName();
    return new Kind<>(group, "v1", name, Ascii.toLowerCase(name) + "s", false, prototype);
  }
}
