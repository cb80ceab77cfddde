import { Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { Failure } from "../base/failure.ts";
import { logError } from "../base/log.ts";
import { accountPages } from "./account/routes.ts";
import { activityPages } from "./activity/routes.ts";
import { adminRoutes } from "./admin/routes.ts";
import { approvalPages } from "./approvals/routes.ts";
import { authPages } from "./auth/routes.ts";
import type { PageEnv } from "./context.ts";
import { explainFailure } from "./failure-text.ts";
import { filePages } from "./files/routes.ts";
import { reopenLink } from "./forms.ts";
import { homePages } from "./home/routes.ts";
import { detectLanguage, wording } from "./language.ts";
import { renderMessage } from "./layout.ts";
import { readNotice } from "./notice.ts";
import { joinPages } from "./people/join.ts";
import { peoplePages } from "./people/routes.ts";
import { logRequest } from "./request-log.ts";

const words = wording(
  {
    missing: "Page not found",
    check: "Check the address, or start from the home page.",
    failed: "Something went wrong",
    retry: "Try again in a moment. If you were changing something, check first whether it was done.",
  },
  {
    missing: "ページが見つかりません",
    check: "アドレスを確認するか、ホームからやり直してください。",
    failed: "エラーが発生しました",
    retry: "しばらくしてからもう一度お試しください。変更の途中だった場合は、先に結果を確認してください。",
  },
);

export const pages = new Hono<PageEnv>()
  .use(logRequest, detectLanguage, readNotice)
  .route("/", homePages)
  .route("/", authPages)
  .route("/", accountPages)
  .route("/", peoplePages)
  .route("/", joinPages)
  .route("/admin", adminRoutes)
  .route("/", approvalPages)
  .route("/", filePages)
  .route("/", activityPages)
  .notFound((c) => renderMessage(c, 404, words(c).missing, words(c).check))
  .onError((error, c) => {
    if (error instanceof HTTPException) return error.getResponse();
    if (error instanceof Failure)
      return renderMessage(c, 502, words(c).failed, explainFailure(c, error), reopenLink(c));
    logError(error);
    return renderMessage(c, 500, words(c).failed, words(c).retry, reopenLink(c));
  });
