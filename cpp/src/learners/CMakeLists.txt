# The registry: a line for each folder, with the public classes that it defines. A folder without
# any holds one of the algorithms of the class FTRL.
ftrl_learner(l2 KERNELS fused.cpp HOST blocks.cpp prefix.cpp)
ftrl_learner(entropy KERNELS curves.cpp)
ftrl_learner(adagrad)
ftrl_learner(elastic_net)
ftrl_learner(mirror_map)
ftrl_learner(ftrl CLASSES FTRL)
ftrl_learner(ftl CLASSES FTL)
ftrl_learner(ogd CLASSES OGD)
ftrl_learner(running_mean CLASSES StronglyConvexFTL QuadraticFTL)
ftrl_learner(proximal CLASSES FTRLProximal)
ftrl_learner(normalized CLASSES NormalizedFTRL)
ftrl_learner(ridge CLASSES OnlineRidge HOST least_squares.cpp)
# These two are no Learner, since their rounds are not gradients.
ftrl_learner(mixture HOST input.cpp player.cpp saving.cpp)
ftrl_learner(quantile_tracker)
